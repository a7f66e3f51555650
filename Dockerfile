FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/incident-env && /opt/incident-env/bin/pip install --no-cache-dir .

FROM python:3.11-slim-bookworm
COPY --from=build /opt/incident-env /opt/incident-env
ENV PATH=/opt/incident-env/bin:$PATH

# Compile the simulator now, so that a container is healthy in seconds. It may run on another kind of CPU.
ENV INCIDENT_ENV_CACHE=/opt/incident-env/cache
ENV NUMBA_CPU_NAME=generic
RUN mkdir $INCIDENT_ENV_CACHE && python -c 'from incident_env.server.warmup import warm_up; warm_up()'

# Spaces run as user 1000, and OpenEnv as another with only /tmp to write to. So the records and a copy of the
# kernels go there, and nothing needs a home folder or a name.
USER 1000:1000
EXPOSE 8000
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import urllib.request as web; web.build_opener(web.ProxyHandler({})).open('http://127.0.0.1:8000/health', timeout=10)"]
CMD ["incident-env", "serve", "--host=0.0.0.0", "--port=8000", "--out=/tmp/records"]
