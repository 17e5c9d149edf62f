"""The child process that runs torch: a job file in, events out."""
