# Add to compose.yaml to put Open WebUI in front. The first account made there is its administrator.
services:
  webui:
    image: openwebui/open-webui:0.9.6
    environment:
      OPENAI_API_BASE_URL: http://nextok:8000/v1
      OPENAI_API_KEY: ${NEXTOK_API_KEY:?choose a key for the API}
      ENABLE_OLLAMA_API: "false"
      ENABLE_VERSION_UPDATE_CHECK: "false"
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - webui:/app/backend/data
    depends_on:
      nextok:
        condition: service_healthy
    restart: unless-stopped

volumes:
  webui:
