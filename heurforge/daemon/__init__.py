"""One run's life: set-up, wiring, the lock, status and the closing test."""
