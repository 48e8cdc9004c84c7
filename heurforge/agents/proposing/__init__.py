"""How any strategy gets a candidate: the prompt, the reply, repairs, budgets and proposals without a model."""
