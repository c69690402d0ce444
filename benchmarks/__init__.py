"""Speed, memory and accuracy. Run each as `python -m benchmarks.NAME`; the docs hold the results."""
