FROM scratch
COPY etcd /usr/local/bin/etcd
