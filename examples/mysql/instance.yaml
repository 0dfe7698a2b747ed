apiVersion: k8s.mariadb.com/v1alpha1
kind: MariaDB
metadata:
  name: blog
  namespace: default
spec:
  database: blog
  username: blog
  passwordSecretKeyRef: {name: blog-password, key: password, generate: true}
  rootPasswordSecretKeyRef: {name: blog-root, key: password, generate: true}
  storage:
    size: 1Gi
