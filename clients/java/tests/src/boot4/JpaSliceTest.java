package boot4;

import frameworks.JpaSliceChecks;
import org.springframework.boot.data.jpa.test.autoconfigure.DataJpaTest;

@DataJpaTest
class JpaSliceTest extends JpaSliceChecks {
}
