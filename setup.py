"""Maps the top-level folders under `medlode.`, so that no other name reaches site-packages."""

from pathlib import Path

from setuptools import find_packages, setup

MAPPED = ("models", "pipelines", "transforms")
linked = [f"medlode.{name}{below}" for name in MAPPED for below in ("", ".*")]
packages = find_packages("src", exclude=linked)
for name in MAPPED:
    packages += [f"medlode.{name}", *(f"medlode.{name}.{sub}" for sub in find_packages(name))]
requirements = Path(__file__).with_name("requirements.txt").read_text().splitlines()

setup(
    packages=packages,
    package_dir={"medlode": "src/medlode", **{f"medlode.{name}": name for name in MAPPED}},
    package_data={
        "": ["*.html", "*.css", "*.js", "*.toml", "*.tsv", "*.txt", "*.jsonl", "py.typed"],
        "medlode.query": ["templates/*"],
        "medlode.models": ["default/**/*", "recipes/*"],
    },
    include_package_data=False,
    install_requires=[line for line in requirements if line and not line.startswith("#")],
)
