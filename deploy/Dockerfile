# Untried: no Docker engine was at hand. It runs what deploy/cluster.sh runs.
FROM python:3.11-slim
RUN apt-get update && apt-get install --yes --no-install-recommends wordnet-base && rm -rf /var/lib/apt/lists/*
COPY . /opt/factpipe
WORKDIR /opt/factpipe
RUN pip install --no-cache-dir --constraint constraints.txt ".[local,cluster]"
ENV FACTPIPE_HOME=/data DAGSTER_HOME=/data/cluster HF_HOME=/data/models
