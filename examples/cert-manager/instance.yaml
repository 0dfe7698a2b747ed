apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: self-signed
  namespace: default
spec:
  selfSigned: {}
---
# A certificate for the names by which pods reach a Service called web.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: web
  namespace: default
spec:
  secretName: web-tls
  commonName: web
  dnsNames: [web, web.default.svc]
  issuerRef:
    name: self-signed
