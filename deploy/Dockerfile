# From the top of the checkout: docker build -f deploy/Dockerfile -t stream-er .
FROM python:3.12-slim

COPY pyproject.toml README.md /source/
COPY stream_er /source/stream_er
RUN pip install --no-cache-dir /source \
    && useradd --uid 10001 stream-er \
    && install -d -o stream-er -m 700 /state /kernels

USER 10001
# numba keys its cache by processor. Naming one lets any machine use what this one compiled.
ENV STREAM_ER_CACHE=/kernels NUMBA_CPU_NAME=generic
RUN python -c "from stream_er.resolver import warm_up; warm_up()"

VOLUME /state
EXPOSE 8080
ENTRYPOINT ["stream-er"]
CMD ["--help"]
