<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.furrow</groupId>
    <artifactId>furrow-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>furrow-cli</artifactId>
  <description>The furrow command.</description>

  <dependencies>
    <dependency>
      <groupId>dev.furrow</groupId>
      <artifactId>furrow-node</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.furrow</groupId>
      <artifactId>furrow-client-sdk</artifactId>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
    </dependency>
  </dependencies>
</project>
