"""Linear-chain CRFs: trained by CRFsuite, and compiled to tables for tagging."""
