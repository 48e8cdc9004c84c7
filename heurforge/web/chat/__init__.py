"""What a user can tell or ask a run. All of it goes through the store, so none of it needs a daemon."""
