<?xml version="1.0" encoding="UTF-8"?>
<!--
  Lists the peers' jars; nothing is compiled. It stands apart from Furrow's parent pom, whose managed versions of
  Netty, gRPC, RocksDB and the rest would replace the ones that the peers ship with.
-->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>dev.furrow</groupId>
  <artifactId>furrow-bench-peers</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <modules>
    <module>kafka</module>
    <module>rocketmq-server</module>
    <module>rocketmq-client</module>
  </modules>

  <properties>
    <!-- The drivers are compiled against the same versions, in ../pom.xml. -->
    <kafka.version>4.4.0</kafka.version>
    <rocketmq.version>5.5.1</rocketmq.version>
    <rocketmq-grpc.version>5.2.2</rocketmq-grpc.version>
  </properties>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>build-classpath</goal>
            </goals>
            <configuration>
              <includeScope>runtime</includeScope>
              <outputFile>${project.build.directory}/classpath</outputFile>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
