FROM python:3.13-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends chromium ffmpeg fonts-liberation fonts-noto-cjk fonts-noto-color-emoji \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md LICENSE /src/
COPY chrome_agent /src/chrome_agent
RUN pip install --no-cache-dir '/src[mcp]' && rm -rf /src

RUN useradd --create-home agent
USER agent
WORKDIR /home/agent

ENTRYPOINT ["chrome-agent"]
CMD ["doctor"]
