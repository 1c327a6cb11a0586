<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.edufeed.Agent</id>
  <metadata_license>CC0-1.0</metadata_license>
  <name>Edufeed Agent</name>
  <summary>Answers questions in your class's group</summary>
  <summary xml:lang="de">Beantwortet Fragen in der Gruppe deiner Klasse</summary>
  <description>
    <p>
      Edufeed Agent puts an AI agent into your class's group on an Edufeed website. The agent runs on your computer and
      answers with an API key, a local model, or your Claude Code or Codex login.
    </p>
    <p xml:lang="de">
      Edufeed Agent bringt einen KI-Agenten in die Gruppe deiner Klasse auf einer Edufeed-Website. Der Agent läuft auf deinem
      Computer und antwortet mit einem API-Schlüssel, einem lokalen Modell oder deiner Anmeldung bei Claude Code oder Codex.
    </p>
  </description>
  <developer_name>Edufeed</developer_name>
  <url type="homepage">https://edufeed.org</url>
  <url type="bugtracker">https://git.edufeed.org/edufeed/edufeed-agent-connect/issues</url>
  <launchable type="desktop-id">org.edufeed.Agent.desktop</launchable>
  <provides>
    <binary>edufeed-agent</binary>
    <mediatype>x-scheme-handler/edufeed-agent</mediatype>
  </provides>
  <content_rating type="oars-1.1">
    <content_attribute id="social-chat">intense</content_attribute>
  </content_rating>
  <releases>
    <release version="@VERSION@" date="@DATE@"/>
  </releases>
</component>
