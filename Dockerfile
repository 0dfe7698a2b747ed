# Build this with "make image", which first puts the programs and Mozilla's CA certificates into bin/image/.
# No base image is pulled and nothing runs, so any machine builds it for any platform without emulation.
FROM scratch
ARG TARGETARCH
ARG VERSION
LABEL org.opencontainers.image.title="operator-manager" \
      org.opencontainers.image.version="${VERSION}" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY bin/image/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY bin/image/${TARGETARCH}/operator-manager /operator-manager
USER 65532:65532
ENTRYPOINT ["/operator-manager"]
