"""Finding entity spans: features, CRFs over one tokenisation, and a second pass over each document."""
