package appended;

// A class for the boot loader, whose package must name the folder that it came from.
public class Appended {}
