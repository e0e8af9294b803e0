# The catalog's image, built from config/catalog by `make catalog-push`. OLM v0 runs opm; OLM v1 reads /configs.
ARG OPM_IMAGE=quay.io/operator-framework/opm:v1.73.0
FROM $OPM_IMAGE
COPY index /configs
RUN ["/bin/opm", "serve", "/configs", "--cache-dir=/tmp/cache", "--cache-only"]
LABEL operators.operatorframework.io.index.configs.v1=/configs
ENTRYPOINT ["/bin/opm"]
CMD ["serve", "/configs", "--cache-dir=/tmp/cache"]
