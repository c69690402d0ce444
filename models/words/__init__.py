"""What is known of a word apart from its context: its Brown cluster, its vector and its lemma."""
