"""The TA's desk: a local web application over a class folder."""
