<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.furrow</groupId>
    <artifactId>furrow-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>furrow-gateway</artifactId>
  <description>Protocols that are translated to SDK calls.</description>

  <dependencies>
    <dependency>
      <groupId>dev.furrow</groupId>
      <artifactId>furrow-client-sdk</artifactId>
    </dependency>
  </dependencies>
</project>
