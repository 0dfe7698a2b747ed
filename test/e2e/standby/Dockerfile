FROM scratch
ARG TARGETARCH
COPY bin/image/${TARGETARCH}/standby /standby
USER 65532:65532
ENTRYPOINT ["/standby"]
