@lombok.Value
@lombok.Builder(toBuilder = true)
public class Account {
    @lombok.NonNull String owner;
    @lombok.Singular java.util.List<Long> payments;
}
