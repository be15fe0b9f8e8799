"""What only a model of format 1 needs: its migration, and the indicators that it took from moving joints."""
