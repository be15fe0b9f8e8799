"""What is measured of a moving arm: its motion, the residual of its dynamics, order spectra and signal levels."""
