"""Relations between mentions: candidates, extractors, weak labels, training and scoring."""
