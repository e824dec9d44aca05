<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.github.firn</groupId>
    <artifactId>firn-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>firn-jackson</artifactId>
  <description>IDs as strings in Jackson 2 and 3.</description>

  <dependencies>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <version>${jackson2.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>tools.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <version>${jackson3.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
