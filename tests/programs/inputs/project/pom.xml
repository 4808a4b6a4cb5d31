<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>machine</artifactId>
  <version>1</version>
  <properties><maven.compiler.release>17</maven.compiler.release></properties>
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>
  </dependencies>
  <!-- The versions in Debian 12. -->
  <build><plugins>
    <plugin><artifactId>maven-resources-plugin</artifactId><version>2.6</version></plugin>
    <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.1</version></plugin>
    <plugin><artifactId>maven-surefire-plugin</artifactId><version>2.12.4</version></plugin>
    <plugin><artifactId>maven-jar-plugin</artifactId><version>2.4</version></plugin>
  </plugins></build>
</project>
