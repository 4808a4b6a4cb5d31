import java.sql.DriverManager;
import java.sql.SQLException;

/** Derby compiles each statement to a class of the old format, and keeps its tables in files. */
public class Derby {
    public static void main(String[] args) throws SQLException {
        System.setProperty("derby.system.home", System.getProperty("java.io.tmpdir"));
        System.setProperty("derby.system.durability", "test");
        try (var connection = DriverManager.getConnection("jdbc:derby:sales;create=true");
             var statement = connection.createStatement()) {
            statement.execute("create table sales(id int primary key, shop varchar(9), amount decimal(9, 2))");
            var insert = connection.prepareStatement("insert into sales values (?, ?, ?)");
            for (int id = 0; id < 2000; id++) {
                insert.setInt(1, id);
                insert.setString(2, "shop " + id % 6);
                insert.setDouble(3, id * 0.25);
                insert.execute();
            }
            var rows = statement.executeQuery("select a.shop, sum(b.amount) from sales a join sales b"
                    + " on b.id = a.id / 2 group by a.shop order by 1");
            while (rows.next()) System.out.println(rows.getString(1) + " " + rows.getBigDecimal(2));
        }
    }
}
