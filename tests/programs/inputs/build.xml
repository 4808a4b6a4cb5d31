<project default="all">
  <target name="all">
    <mkdir dir="classes"/>
    <javac srcdir="${ant.file}/.." includes="Calculator.java" destdir="classes" includeantruntime="false"/>
    <jar destfile="calculator.jar" basedir="classes" modificationtime="1600000000000">
      <manifest><attribute name="Created-By" value="Ant"/></manifest>
    </jar>
    <exec executable="wc" output="size.txt"><arg value="-c"/><arg value="calculator.jar"/></exec>
    <parallel>
      <checksum file="calculator.jar" algorithm="SHA-256"/>
      <gzip src="calculator.jar" destfile="calculator.jar.gz"/>
    </parallel>
  </target>
</project>
