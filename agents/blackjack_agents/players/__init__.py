"""Each kind of agent, from a chart to a trained network."""
