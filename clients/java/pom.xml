<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>io.github.firn</groupId>
  <artifactId>firn-parent</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>
  <description>Java clients of Firn, a server of unique 64-bit IDs.</description>
  <url>https://github.com/firn/firn</url>
  <licenses>
    <license>
      <name>MIT</name>
    </license>
  </licenses>

  <modules>
    <module>firn</module>
    <module>firn-hibernate</module>
    <module>firn-jackson</module>
    <module>firn-mybatis-plus</module>
    <module>firn-spring-boot-starter</module>
  </modules>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <project.build.outputTimestamp>2026-01-01T00:00:00Z</project.build.outputTimestamp>
    <maven.compiler.release>17</maven.compiler.release>

    <!-- Those of the two Spring Boots that the tests use, so that Maven fetches each library once. -->
    <boot3.version>3.5.16</boot3.version>
    <boot4.version>4.2.0</boot4.version>
    <hibernate.version>6.6.53.Final</hibernate.version>
    <jackson2.version>2.21.4</jackson2.version>
    <jackson3.version>3.1.8</jackson3.version>
    <junit.version>5.12.2</junit.version>
    <mybatis-plus.version>3.5.18</mybatis-plus.version>
    <spring.version>6.2.19</spring.version>
  </properties>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
          <configuration>
            <parameters>true</parameters>
            <compilerArgs>
              <!-- The two that are off concern other people's jars. -->
              <arg>-Xlint:all,-classfile,-processing</arg>
              <arg>-Werror</arg>
            </compilerArgs>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.5.1</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.6.1</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>

  <profiles>
    <profile>
      <!-- These tests need a Firn server and PostgreSQL, which internal/testing/e2e/client_java_test.go starts. -->
      <id>frameworks</id>
      <modules>
        <module>tests</module>
      </modules>
    </profile>
    <profile>
      <!-- bench/client_java.go runs this. -->
      <id>bench</id>
      <modules>
        <module>bench</module>
      </modules>
    </profile>
  </profiles>
</project>
