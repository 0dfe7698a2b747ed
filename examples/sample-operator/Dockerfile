# make image PROGRAM=examples/sample-operator IMAGE=sample-operator:dev
FROM scratch
ARG TARGETARCH
COPY bin/image/${TARGETARCH}/sample-operator /sample-operator
USER 65532:65532
ENTRYPOINT ["/sample-operator"]
