"""`brinell edge check`: what each source says, heard beside a running agent."""
