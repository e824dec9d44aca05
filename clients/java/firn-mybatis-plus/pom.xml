<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.github.firn</groupId>
    <artifactId>firn-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>firn-mybatis-plus</artifactId>
  <description>Firn's IDs for the entities of MyBatis-Plus.</description>

  <dependencies>
    <dependency>
      <groupId>io.github.firn</groupId>
      <artifactId>firn</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>com.baomidou</groupId>
      <artifactId>mybatis-plus-core</artifactId>
      <version>${mybatis-plus.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
