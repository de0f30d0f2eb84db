<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.furrow</groupId>
    <artifactId>furrow-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>furrow-deploy</artifactId>
  <description>The distribution archive, and multi-process tests of it.</description>

  <dependencies>
    <dependency>
      <groupId>dev.furrow</groupId>
      <artifactId>furrow-cli</artifactId>
    </dependency>
  </dependencies>
</project>
