"""What `init` infers from a table: the role of each column, and the questions and judges that follow."""
