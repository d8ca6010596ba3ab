"""Scripts that are laid beside a student's program and run in its interpreter. The auditor never imports them."""
