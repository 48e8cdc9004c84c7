"""The dashboard: one page that draws a run's figures, fetched from the API or embedded in a report."""
