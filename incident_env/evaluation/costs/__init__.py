"""What a run's models cost: prices, spending so far, the limit and the forecast."""
