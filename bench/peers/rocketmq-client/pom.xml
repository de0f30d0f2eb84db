<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.furrow</groupId>
    <artifactId>furrow-bench-peers</artifactId>
    <version>1</version>
  </parent>

  <artifactId>furrow-bench-rocketmq-client</artifactId>
  <packaging>pom</packaging>
  <description>RocketMQ's remoting and gRPC clients. The latter cannot share a classpath with the proxy.</description>

  <dependencies>
    <dependency>
      <groupId>org.apache.rocketmq</groupId>
      <artifactId>rocketmq-client</artifactId>
      <version>${rocketmq.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.rocketmq</groupId>
      <artifactId>rocketmq-client-java</artifactId>
      <version>${rocketmq-grpc.version}</version>
    </dependency>
  </dependencies>
</project>
