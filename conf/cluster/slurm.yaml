# One Slurm job per worker, over TLS. The nodes need this folder, the data and the same Python environment.
start: slurm # or pbs, sge, lsf
workers: 16
threads: 4
wait: 3600 # seconds for the first worker to leave the queue
# host: 10.0.0.1 # the address at which the nodes reach this machine; by default, its host name

# These go to dask-jobqueue's cluster class. The memory, the time and the account are put in each queue's own form.
job:
  memory: 8GB
  walltime: "04:00:00"
  # queue: cpu
  # account: my-project
  # log-directory: exp/slurm-logs
