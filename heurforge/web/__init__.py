"""What users reach a run through: the HTTP routes, chat, the dashboard and the report."""
