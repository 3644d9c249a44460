# One image for every service, and for the command line: docs/kubernetes.md.
ARG BASE=python:3.11-slim

FROM ${BASE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
COPY requirements.txt /source/
RUN python -m venv --without-pip /opt/datot \
    && pip --python /opt/datot/bin/python install --quiet --only-binary :all: --requirement /source/requirements.txt
COPY pyproject.toml README.md /source/
COPY services /source/services
RUN pip --python /opt/datot/bin/python install --quiet --no-deps /source
COPY tools/image/entrypoint /opt/datot/bin/
COPY tools/image/compile_kernels.py /source/
RUN mkdir /opt/datot/kernels \
    && NUMBA_CACHE_DIR=/tmp/kernels /opt/datot/bin/entrypoint /opt/datot/bin/python /source/compile_kernels.py \
    && cp -R /tmp/kernels /opt/datot/ \
    && chmod -R a+rX /opt/datot/kernels

FROM ${BASE}
COPY --from=build /opt/datot /opt/datot
# Nothing but /tmp is written to.
ENV PATH=/opt/datot/bin:$PATH HOME=/tmp NUMBA_CACHE_DIR=/tmp/kernels PYTHONUNBUFFERED=1
USER 10001:10001
ENTRYPOINT ["entrypoint", "datot"]
