# The operator's image. Build it with `make images`, which first puts the binaries and the CA roots in dist/image.
FROM scratch
ARG TARGETARCH
ARG VERSION
LABEL org.opencontainers.image.title="posture" \
      org.opencontainers.image.source="https://github.com/posture-operator/posture" \
      org.opencontainers.image.licenses="Apache-2.0" \
      org.opencontainers.image.version="$VERSION"
COPY ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY LICENSE /licenses/LICENSE
COPY $TARGETARCH/posture /posture
# A number, so that the kubelet can tell that it is not root. Any other UID works too.
USER 65532:65532
ENTRYPOINT ["/posture"]
CMD ["run"]
