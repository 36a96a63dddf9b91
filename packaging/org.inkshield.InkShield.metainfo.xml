<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.inkshield.InkShield</id>
  <name>InkShield</name>
  <summary>Make handwriting harder for AI to copy</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>MIT AND LicenseRef-proprietary</project_license>
  <description>
    <p>
      Open a scan, photo or PDF, and save a copy that reads the same but whose writing style is harder for
      an AI generator to take. Your pages stay on your computer.
    </p>
    <p>
      Handwriting examiners can enrol writers with a stylus, and weigh the evidence that one of them wrote
      a sample. The models may be used for non-commercial research only.
    </p>
  </description>
  <launchable type="desktop-id">org.inkshield.InkShield.desktop</launchable>
  <provides>
    <binary>inkshield</binary>
    <binary>inkshield-desktop</binary>
  </provides>
  <content_rating type="oars-1.1"/>
  <releases>
    <release version="0.3.0" date="2027-01-02"/>
    <release version="0.2.0" date="2027-01-02"/>
  </releases>
</component>
