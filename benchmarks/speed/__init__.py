"""What `make bench` runs: our speed and memory beside the peers'. Every input is simulated."""
