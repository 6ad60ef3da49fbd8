# Worker processes on this machine, on loopback. Threads are usually as fast; use this to try a cluster run.
start: local
workers: 2
threads: 1

# To use a scheduler that is already running, replace the lines above with:
#   address: tls://HOST:8786
#   tls: {ca: ca.pem, cert: client.pem, key: client.key}
