# From the top of the checkout: docker build -f deploy/Dockerfile -t longline .
FROM python:3.11.14-slim-bookworm AS base

FROM base AS build
COPY . /src
RUN sh /src/deploy/install.sh /opt/longline

FROM base
RUN groupadd --gid 10001 longline && useradd --uid 10001 --gid 10001 --create-home --home-dir /var/lib/longline longline
COPY --from=build /opt/longline /opt/longline
ENV PATH=/opt/longline/bin:$PATH LONGLINE_HOME=/var/lib/longline PYTHONUNBUFFERED=1
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /var/lib/longline
EXPOSE 9400
ENTRYPOINT ["longline"]
CMD ["--help"]
