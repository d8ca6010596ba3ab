"""Running an audit's evidence again, from its bundle alone."""
